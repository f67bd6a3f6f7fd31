"""The record of what happened, from which lessons are drawn."""
