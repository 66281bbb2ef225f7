#include "tile/Tools/Tools.h"

int main(int argc, char **argv) { return mlir::tile::machineMain(argc, argv); }
