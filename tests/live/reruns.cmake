live_program(effects effects LINK live_driver rt)
target_link_libraries(live_guarded PRIVATE rt)
