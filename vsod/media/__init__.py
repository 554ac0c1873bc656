"""Listing, reading, writing and compositing pictures and video.

Import the submodule that you need: only the video ones load PyAV.
"""
