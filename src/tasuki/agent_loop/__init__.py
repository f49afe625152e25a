"""The process of the built-in agent, which the runner `api` starts. Begin with `loop.py`.

It holds the conversation and nothing else. Its worker carries out the tools, and the model service
has the key. Every run waits for it to start, so it imports next to nothing.
"""
