halyard_room(ir USES hy_base m)
