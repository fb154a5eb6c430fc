"""Threads, named views and what goes out to people without roofdesk."""
