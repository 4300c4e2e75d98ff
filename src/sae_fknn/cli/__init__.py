"""The `sae-fknn` command."""
