# A Claude Code that cannot run the mod. It stays off the PATH; the tests of the fallback on hooks name it.
npm_tool claude-old
