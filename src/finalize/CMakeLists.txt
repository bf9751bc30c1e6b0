halyard_room(finalize USES hy_target hy_simt hy_ir hy_hsail)
