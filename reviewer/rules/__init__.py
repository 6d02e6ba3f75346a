"""All git: finding rules in repositories, and following them as they change."""
