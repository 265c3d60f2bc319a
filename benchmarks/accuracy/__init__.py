"""How often the verdicts are right, on seeded histories whose truth is known."""
