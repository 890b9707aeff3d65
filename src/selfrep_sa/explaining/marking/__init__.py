"""The first step of an explanation: marking what an output says and its input does not."""
