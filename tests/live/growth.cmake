# The loads of bench/growth.py.
target_sources(live_driver PRIVATE stand_ins/shapes_entries.cpp)
live_program(shapes shapes LINK live_driver)
