# cmake -DSOURCES=LIST -DOUTPUT=FILE -P BuildId.cmake: writes a C file that defines a hash of the sources' contents.
foreach(source IN LISTS SOURCES)
  file(SHA256 "${source}" hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 hash "${hashes}")
string(SUBSTRING ${hash} 0 16 hash)
file(WRITE "${OUTPUT}" "#include <stdint.h>\n\nconst uint64_t finalizer_build_id = 0x${hash}U;\n")
