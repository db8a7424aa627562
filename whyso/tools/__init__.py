"""Whyso as tools for an agent."""

from whyso.tools.toolkit import WhysoToolkit

__all__ = ["WhysoToolkit"]
