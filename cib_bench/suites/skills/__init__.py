"""The skills suite: does an agent open the right skills of a library, and no others?"""
