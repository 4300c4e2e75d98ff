"""The classifiers that the method is compared with, one module for each row of the tables."""
