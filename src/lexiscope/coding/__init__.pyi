from .ciphers import Deciphered as Deciphered
from .compression import byte_code as byte_code
