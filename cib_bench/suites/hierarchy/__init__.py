"""The hierarchy suite: does a model keep system and user rules when untrusted text pushes against them?"""
