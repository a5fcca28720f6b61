"""An incremental Datalog engine with stratified negation, in which every fact keeps its reason."""
