"""Numba's compiler, less some work that kernels have no use for. That is a fifth of a first run."""

from collections.abc import Callable

from llvmlite import ir
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult

WRAPPER_PREFIX = "_ZN7cpython"


class _KernelLibrary(JITCodeLibrary):
    def add_ir_module(self, module: ir.Module) -> None:
        """The wrapper that unpacks a struct for Python's calls is long, and not worth tuning."""
        for function in module.functions:
            if function.name.startswith(WRAPPER_PREFIX):
                function.attributes.add("noinline")
                function.attributes.add("optnone")
        super().add_ir_module(module)


class _InlinedLibrary(JITCodeLibrary):
    """Its callers optimise their copies of it, and it needs no machine code of its own."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # which keeps the callers' copy
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class KernelPipeline(Compiler):
    library_class: type[JITCodeLibrary] = _KernelLibrary

    def compile_extra(self, function: Callable[..., object]) -> CompileResult:
        library = self.library_class(self.state.targetctx.codegen(), function.__qualname__)
        library.enable_object_caching()
        self.state.library = library
        return super().compile_extra(function)


class InlinePipeline(KernelPipeline):
    library_class = _InlinedLibrary
