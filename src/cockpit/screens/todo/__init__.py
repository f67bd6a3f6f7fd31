"""The Todo screen."""
