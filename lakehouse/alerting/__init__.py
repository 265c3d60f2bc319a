"""Telling people about the pipeline's health: alerts, the webhook, the heartbeat and the deadman."""
