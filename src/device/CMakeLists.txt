halyard_room(device USES hy_runtime)
