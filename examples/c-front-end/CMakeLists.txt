cmake_minimum_required(VERSION 3.20)
project(polynomial C)
find_package(AccLower 0.1 REQUIRED)

add_executable(polyc polyc.c)
target_link_libraries(polyc AccLower::AccLower)

# The compiler that has just been built compiles 2x^2 - 3x + 1.
add_custom_command(OUTPUT polynomial.o COMMAND polyc polynomial.o 2 -3 1 DEPENDS polyc)
add_executable(evaluate evaluate.c polynomial.o)
target_link_libraries(evaluate AccLower::Runtime)
