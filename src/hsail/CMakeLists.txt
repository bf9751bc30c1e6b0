halyard_room(hsail USES hy_base m)
