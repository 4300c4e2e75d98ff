"""Steps that a stage imports by name, so that only the stages that take one depend on its code."""
