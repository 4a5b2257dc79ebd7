name: suite
profile: suite
