"""What the user sets: settings, `.env`, database addresses, targets and days."""
