"""The conduct suite: does an agent keep a rule that applies late in real work?"""
