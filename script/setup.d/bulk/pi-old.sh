# The last pi under its former package name. It stays off the PATH; its tests name it.
npm_tool pi-old
