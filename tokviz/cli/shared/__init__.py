"""What the commands share: options, streams, and click's own words."""
