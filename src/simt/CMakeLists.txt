halyard_room(simt USES hy_ir)
