FFLAGS = -O2

main: main.o report.o libtotal.a libscaling.so libgrid.so
	$(FC) $^ -Wl,-rpath,'$$ORIGIN' -o $@

main.o: grid.o scaling.o report.o
scaling.o total.o: grid.o
grid.o scaling.o: FFLAGS += -fPIC
report.o: override FC = flang

lib%.so: %.o
	$(FC) -shared $< -o $@
lib%.a: %.o
	$(AR) rc $@ $<
%.o: %.f90
	$(FC) $(FFLAGS) -c $<
%.o: %.F90
	$(FC) $(FFLAGS) -DFACTOR=3 -c $<
