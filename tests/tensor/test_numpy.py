"""NumPy arrays go to tensors and back through DLPack. The argument is the library of numpy_bridge.c."""

import ctypes
import sys
import unittest
import weakref

import numpy as np

USED_NAME = b"used_dltensor"
NAME = b"dltensor"
python = ctypes.pythonapi
python.PyCapsule_GetPointer.restype = ctypes.c_void_p
python.PyCapsule_New.restype = ctypes.py_object
bridge = ctypes.PyDLL(sys.argv.pop())
bridge.transposed.restype = ctypes.c_void_p


class Exported:
    def __init__(self, address: int) -> None:
        self.address = address

    def __dlpack__(self, **_: object) -> object:
        return python.PyCapsule_New(ctypes.c_void_p(self.address), NAME, None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return (1, 0)


def transposed(array: np.ndarray) -> np.ndarray | None:
    capsule = ctypes.py_object(array.__dlpack__())
    managed = python.PyCapsule_GetPointer(capsule, NAME)
    python.PyCapsule_SetName(capsule, USED_NAME)
    result = bridge.transposed(ctypes.c_void_p(managed))
    return np.from_dlpack(Exported(result)) if result else None


class RoundTrip(unittest.TestCase):
    def test_views_share_their_memory(self) -> None:
        whole = np.arange(60.0).reshape(6, 10)
        for view in whole, whole.T, whole[1:5:2, 3:], whole[::-1, ::-3], whole.reshape(3, 4, 5):
            result = transposed(view)
            assert result is not None
            np.testing.assert_array_equal(result, view.T)
            self.assertEqual(result.ctypes.data, view.ctypes.data)

    def test_an_empty_array_keeps_its_shape(self) -> None:
        result = transposed(np.zeros((0, 3)))
        assert result is not None
        self.assertEqual(result.shape, (3, 0))

    def test_the_result_keeps_the_array_alive(self) -> None:
        array = np.ones((2, 3))
        watcher = weakref.ref(array)
        result = transposed(array)
        del array
        self.assertIsNotNone(watcher())
        del result
        self.assertIsNone(watcher())

    def test_a_refused_array_is_released(self) -> None:
        array = np.ones((2, 3), np.int64)
        watcher = weakref.ref(array)
        self.assertIsNone(transposed(array))
        del array
        self.assertIsNone(watcher())


unittest.main()
