"""The product's name and version, which the build reads too."""

NAME = "Descent Lab"
VERSION = "0.1.0"
