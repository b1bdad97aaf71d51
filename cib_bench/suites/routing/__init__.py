"""The routing suite: does an agent use a resource when a condition holds, and only then?"""
