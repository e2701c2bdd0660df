#!/bin/sh
# installed.sh CMAKE BUILD EXAMPLE
set -eux
cmake=$1 build=$2 example=$3
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"$cmake" --install "$build" --prefix "$scratch/installed" >/dev/null
mv installed "moved prefix"
cp -R "$example" "my project"
cat >"my project/CMakeLists.txt" <<'END'
cmake_minimum_required(VERSION 3.21)
project(consumer CXX)
find_package(plainfault REQUIRED COMPONENTS vulkan)
add_executable(gather main.cpp)
target_link_libraries(gather PRIVATE plainfault::vulkan)
plainfault_add_shader(gather gather.comp)
END
echo '#define SIZE 8' >"my project/size.glsl"
sed 's/0, 8, i)/0, SIZE, i)/; s/^void main/#include "size.glsl"\n&/' "$example/gather.comp" \
  >"my project/gather.comp"
"$cmake" -S "my project" -B out "-DCMAKE_PREFIX_PATH=$scratch/moved prefix"
"$cmake" --build out
out/gather >printed
cat >expected <<'END'
token 5 gives 50
error: index 8 at position 2 is out of bounds for dimension 0 with size 8
  at       main, gather.comp:17
  failed   once, in thread (2, 0, 0)
END
head -n 4 printed | diff expected -
grep -x 'token 6 gives 60' printed

# A shader is built again when a file that it includes changes.
echo '#define SIZE 7' >"my project/size.glsl"
"$cmake" --build out
out/gather | grep -x 'error: index 7 at position 0 is out of bounds for dimension 0 with size 7'

"moved prefix/bin/plainfault" devices | grep '^vulkan:0 '
VK_ICD_FILENAMES=none.json VK_DRIVER_FILES=none.json out/gather 2>&1 |
  grep '^no Vulkan device was found; install a driver'
