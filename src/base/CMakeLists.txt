halyard_room(base)
