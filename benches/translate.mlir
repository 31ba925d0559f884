// y(i) = a * sin(x(i)) + exp(y(i)), in the LLVM dialect, which is all that mlir-translate takes.
module attributes {llvm.target_triple = "nvptx64-nvidia-cuda"} {
  llvm.func @__nv_sinf(f32) -> f32
  llvm.func @__nv_expf(f32) -> f32

  llvm.func @wave(%n: i32, %a: f32, %x: !llvm.ptr, %y: !llvm.ptr) attributes {nvvm.kernel} {
    %block = nvvm.read.ptx.sreg.ctaid.x : i32
    %size = nvvm.read.ptx.sreg.ntid.x : i32
    %thread = nvvm.read.ptx.sreg.tid.x : i32
    %first = llvm.mul %block, %size : i32
    %i = llvm.add %first, %thread : i32
    %inside = llvm.icmp "slt" %i, %n : i32
    llvm.cond_br %inside, ^body, ^end
  ^body:
    %xi = llvm.getelementptr %x[%i] : (!llvm.ptr, i32) -> !llvm.ptr, f32
    %yi = llvm.getelementptr %y[%i] : (!llvm.ptr, i32) -> !llvm.ptr, f32
    %angle = llvm.load %xi : !llvm.ptr -> f32
    %power = llvm.load %yi : !llvm.ptr -> f32
    %sin = llvm.call @__nv_sinf(%angle) : (f32) -> f32
    %exp = llvm.call @__nv_expf(%power) : (f32) -> f32
    %scaled = llvm.fmul %a, %sin : f32
    %sum = llvm.fadd %scaled, %exp : f32
    llvm.store %sum, %yi : f32, !llvm.ptr
    llvm.br ^end
  ^end:
    llvm.return
  }
}
