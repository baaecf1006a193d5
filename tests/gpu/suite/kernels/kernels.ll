; The kernels of the test application, which never run. To make kernels.hsaco, with LLVM 14:
;   llc -mcpu=gfx90a -filetype=obj kernels.ll && ld.lld -shared kernels.o -o kernels.hsaco
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @_Z5scaleIfEvPT_i(float addrspace(1)* %out, i32 %n) !dbg !5 {
  call void asm sideeffect "s_nop 0", "~{v37},~{a11},~{s40}"(), !dbg !6
  call void asm sideeffect "s_nop 1\0As_nop 2", ""(), !dbg !7
  ret void, !dbg !8
}

define amdgpu_kernel void @fill() {
  call void asm sideeffect "s_nop 0\0As_nop 1\0As_nop 2", "~{v3}"()
  ret void
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: LineTablesOnly)
!2 = !DIFile(filename: "scale.hip", directory: "")
!3 = !DISubroutineType(types: !4)
!4 = !{}
!5 = distinct !DISubprogram(name: "scale", file: !2, line: 10, type: !3, scopeLine: 10, unit: !1, spFlags: DISPFlagDefinition)
!6 = !DILocation(line: 11, scope: !5)
!7 = !DILocation(line: 12, scope: !5)
!8 = !DILocation(line: 13, scope: !5)
