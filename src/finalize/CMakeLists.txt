halyard_room(finalize USES $<TARGET_NAME_IF_EXISTS:hy_target> $<TARGET_NAME_IF_EXISTS:hy_simt> hy_ir hy_hsail)
