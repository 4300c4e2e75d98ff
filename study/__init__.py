"""What only the study needs. It is not in the wheel."""
