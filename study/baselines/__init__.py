"""The classifiers that the method is compared with. Each module is one row, which rows.yaml lists."""
