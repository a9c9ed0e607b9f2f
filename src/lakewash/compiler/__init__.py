"""Turns a plan into a program that any engine can run, runs it, and keeps the books."""
