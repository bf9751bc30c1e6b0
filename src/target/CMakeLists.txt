halyard_room(target USES hy_ir)
