live_program(effects effects LINK live_driver rt)
target_link_libraries(live_guarded PRIVATE rt)
live_program(append_statically append_statically LINK -static)
