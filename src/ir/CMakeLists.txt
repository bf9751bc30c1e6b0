halyard_room(ir USES hy_hsail m)
