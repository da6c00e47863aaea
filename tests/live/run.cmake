live_program(churn churn LINK live_driver)
live_program(starter starter)
live_program(starter_static starter LINK -static)
