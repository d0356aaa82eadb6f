"""Default column roles: identifiers, groups, excluded columns and Apgar scores."""
