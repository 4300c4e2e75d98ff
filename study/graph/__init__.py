"""What the `check` stage does: validate params.yaml, fingerprint each stage, and clear what is stale."""
