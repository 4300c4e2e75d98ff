"""scikit-learn estimators over the functions that the pipeline uses."""
