live_program(unmodelled unmodelled LINK live_driver)
live_program(tail_calls tail_calls FLAGS -O2 -fno-tree-tail-merge -fno-crossjumping LINK live_driver)
live_program(tail_calls_without_plt tail_calls FLAGS -O2 -fno-tree-tail-merge -fno-crossjumping -fno-plt LINK live_driver)
